(define (problem p)
  (:domain d)
  (:init
    (= (n) 0)
    (= (m) 0))
  (:goal (and)))
