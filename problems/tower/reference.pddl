; Three blocks on the table, to be stacked. The goal spells out the whole state.
(define (problem tower)
  (:domain blocksworld)
  (:objects a b c)
  (:init (arm-empty) (on-table a) (on-table b) (on-table c) (clear a) (clear b) (clear c))
  (:goal (and (on a b) (on b c) (on-table c) (clear a) (arm-empty))))
