; Nobody knows which of the two parcels is ticking.
(define (problem two-parcels)
  (:domain bomb)
  (:objects left right)
  (:init (oneof (ticking left) (ticking right)))
  (:goal (forall (?parcel) (not (ticking ?parcel)))))
