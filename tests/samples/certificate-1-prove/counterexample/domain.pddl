(define (domain d)
  (:requirements :adl :derived-predicates :numeric-fluents)
  (:functions
    (n)
    (m))
  (:action up
    :parameters ()
    :precondition (and)
    :effect (and (increase (n) 1)))
  (:action down
    :parameters ()
    :precondition (>= (n) 1)
    :effect (and (decrease (n) 1))))
