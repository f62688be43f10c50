; Dunking a parcel disarms it, and clogs the drain until it is flushed.
(define (domain bomb)
  (:requirements :adl)
  (:predicates (ticking ?parcel) (clogged))

  (:action dunk
    :parameters (?parcel)
    :precondition (not (clogged))
    :effect (and (not (ticking ?parcel)) (clogged)))

  (:action flush
    :parameters ()
    :effect (not (clogged))))
