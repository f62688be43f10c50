; The same problem under other names, with only the facts that the goal needs.
(define (problem terse)
  (:domain blocksworld)
  (:objects top middle bottom)
  (:init (arm-empty) (on-table top) (on-table middle) (on-table bottom)
         (clear top) (clear middle) (clear bottom))
  (:goal (and (on top middle) (on middle bottom))))
