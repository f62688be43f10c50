(define (problem p)
  (:domain d)
  (:init (= (n) 0))
  (:goal (and)))
