; A robot carries balls between rooms, one in each gripper. Every room adjoins every other.
; There are no types: `room`, `ball` and `gripper` say what an object is.
(define (domain gripper)
  (:requirements :strips)
  (:predicates (room ?room) (ball ?ball) (gripper ?hand)
               (at-robby ?room) (at ?ball ?room) (carry ?ball ?hand) (free ?hand))

  (:action move
    :parameters (?here ?there)
    :precondition (and (at-robby ?here) (room ?here) (room ?there))
    :effect (and (at-robby ?there) (not (at-robby ?here))))

  (:action pick
    :parameters (?ball ?here ?hand)
    :precondition (and (at-robby ?here) (at ?ball ?here) (free ?hand)
                       (ball ?ball) (room ?here) (gripper ?hand))
    :effect (and (carry ?ball ?hand) (not (at ?ball ?here)) (not (free ?hand))))

  (:action drop
    :parameters (?ball ?here ?hand)
    :precondition (and (at-robby ?here) (carry ?ball ?hand)
                       (ball ?ball) (room ?here) (gripper ?hand))
    :effect (and (at ?ball ?here) (free ?hand) (not (carry ?ball ?hand)))))
