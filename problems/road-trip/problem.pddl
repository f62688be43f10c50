;   d - e - a - b - f - g
;               |
;               c
(define (problem seven-cities)
  (:domain road-trip)
  (:objects a b c d e f g - city)
  (:init (at a) (road a b) (road a e) (road e d) (road b c) (road b f) (road f g))
  (:goal (at g))
  (:constraints (and
    (:rule visit-c-before-g (sometime-before (at g) (at c)))
    (:rule visit-d-before-g (sometime-before (at g) (at d))))))
