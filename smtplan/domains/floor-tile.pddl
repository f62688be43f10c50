; Robots walk over tiles and paint the ones next to them. Nothing blocks a robot, and paint never
; comes off, so a tile may bear several colours. (up a b) puts a above b, and (right a b) a right of b.
(define (domain floor-tile)
  (:requirements :strips :typing)
  (:types robot tile color)
  (:predicates (up ?a ?b - tile) (right ?a ?b - tile) (available-color ?color - color)
               (robot-at ?robot - robot ?tile - tile)
               (robot-has ?robot - robot ?color - color)
               (painted ?tile - tile ?color - color))

  (:action change-color
    :parameters (?robot - robot ?old ?new - color)
    :precondition (and (robot-has ?robot ?old) (available-color ?new))
    :effect (and (robot-has ?robot ?new) (not (robot-has ?robot ?old))))

  (:action paint-up
    :parameters (?robot - robot ?there ?here - tile ?color - color)
    :precondition (and (robot-at ?robot ?here) (up ?there ?here) (robot-has ?robot ?color))
    :effect (painted ?there ?color))

  (:action paint-down
    :parameters (?robot - robot ?there ?here - tile ?color - color)
    :precondition (and (robot-at ?robot ?here) (up ?here ?there) (robot-has ?robot ?color))
    :effect (painted ?there ?color))

  (:action paint-right
    :parameters (?robot - robot ?there ?here - tile ?color - color)
    :precondition (and (robot-at ?robot ?here) (right ?there ?here) (robot-has ?robot ?color))
    :effect (painted ?there ?color))

  (:action paint-left
    :parameters (?robot - robot ?there ?here - tile ?color - color)
    :precondition (and (robot-at ?robot ?here) (right ?here ?there) (robot-has ?robot ?color))
    :effect (painted ?there ?color))

  (:action up
    :parameters (?robot - robot ?here ?there - tile)
    :precondition (and (robot-at ?robot ?here) (up ?there ?here))
    :effect (and (robot-at ?robot ?there) (not (robot-at ?robot ?here))))

  (:action down
    :parameters (?robot - robot ?here ?there - tile)
    :precondition (and (robot-at ?robot ?here) (up ?here ?there))
    :effect (and (robot-at ?robot ?there) (not (robot-at ?robot ?here))))

  (:action right
    :parameters (?robot - robot ?here ?there - tile)
    :precondition (and (robot-at ?robot ?here) (right ?there ?here))
    :effect (and (robot-at ?robot ?there) (not (robot-at ?robot ?here))))

  (:action left
    :parameters (?robot - robot ?here ?there - tile)
    :precondition (and (robot-at ?robot ?here) (right ?here ?there))
    :effect (and (robot-at ?robot ?there) (not (robot-at ?robot ?here)))))
