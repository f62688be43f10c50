; Mistakes of the kind that models make, for `smtplan check` to find.
(define (problem three-blocks)
  (:domain blocks)
  (:objects a b c)
  (:init (arm-empty) (ontable a) (on b a) (clear b) (on c table) (clear c))
  (:goal (and (on a b) (on b))))
