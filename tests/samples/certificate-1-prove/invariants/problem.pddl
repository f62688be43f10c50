(define (problem p)
  (:domain d)
  (:objects box a b)
  (:init
    (at box a)
    (clear b)
    (next a b))
  (:goal (and)))
