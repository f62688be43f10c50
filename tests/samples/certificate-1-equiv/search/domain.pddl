(define (domain lamps)
  (:requirements :adl)
  (:predicates (lit ?x))
  (:action flip
    :parameters (?x ?y)
    :precondition (not (= ?x ?y))
    :effect (and (when (lit ?x) (not (lit ?x))) (when (not (lit ?x)) (lit ?x)) (when (lit ?y) (not (lit ?y))) (when (not (lit ?y)) (lit ?y)))))
