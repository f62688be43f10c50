; BW-rand-6 with colours for names, and its facts in another order.
(define (problem colours)
  (:domain blocksworld-4ops)
  (:objects blue green orange red white yellow)
  (:init (clear green) (on green red) (on red white) (on-table white)
         (clear orange) (on orange yellow) (on-table yellow)
         (clear blue) (on-table blue)
         (arm-empty))
  (:goal (and (on white green) (on red orange) (on blue yellow))))
