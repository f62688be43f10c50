; One fact too few: nothing says where the middle block stands.
(define (problem loose)
  (:domain blocksworld)
  (:objects top middle bottom)
  (:init (arm-empty) (on-table top) (on-table middle) (on-table bottom)
         (clear top) (clear middle) (clear bottom))
  (:goal (and (on top middle) (on-table bottom))))
