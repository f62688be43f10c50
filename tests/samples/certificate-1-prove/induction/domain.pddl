(define (domain d)
  (:requirements :adl :derived-predicates :numeric-fluents)
  (:functions
    (n)
    (m))
  (:action swap
    :parameters ()
    :precondition (and)
    :effect (and (assign (n) (m)) (assign (m) (+ (n) 1)))))
