(define (domain d)
  (:requirements :adl :derived-predicates :numeric-fluents)
  (:predicates
    (at ?box ?cell)
    (clear ?cell)
    (next ?a ?b))
  (:action push
    :parameters (?box ?a ?b)
    :precondition (and (at ?box ?a) (clear ?b) (next ?a ?b))
    :effect (and (not (at ?box ?a)) (at ?box ?b) (clear ?a) (not (clear ?b)))))
