(set-logic ALL)

(assert true)
(assert (not true))
(check-sat)
