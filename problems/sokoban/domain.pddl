; A keeper walks along a corridor, and can push a box but never pull it.
(define (domain corridor)
  (:requirements :strips :negative-preconditions)
  (:predicates (keeper ?cell) (box ?cell) (beside ?a ?b) (in-line ?a ?b ?c))

  (:action walk
    :parameters (?from ?to)
    :precondition (and (keeper ?from) (beside ?from ?to) (not (box ?to)))
    :effect (and (keeper ?to) (not (keeper ?from))))

  (:action push
    :parameters (?from ?at ?to)
    :precondition (and (keeper ?from) (box ?at) (in-line ?from ?at ?to) (not (box ?to)))
    :effect (and (keeper ?at) (box ?to) (not (keeper ?from)) (not (box ?at)))))
