; One rover analyses soil and rock, takes pictures, and reports to a lander that it can see.
; Samples are never used up, and no action changes `available` or `channel_free`.
(define (domain rover-single)
  (:requirements :strips :typing)
  (:types waypoint objective camera mode)
  (:predicates
    ; The terrain and the equipment.
    (can_traverse ?from ?to - waypoint) (visible ?from ?to - waypoint) (at_lander ?site - waypoint)
    (at_soil_sample ?site - waypoint) (at_rock_sample ?site - waypoint)
    (visible_from ?target - objective ?site - waypoint) (supports ?camera - camera ?mode - mode)
    (available) (channel_free)
    ; Where the rover is, what it has gathered, and what it has sent.
    (at_rover ?site - waypoint)
    (have_soil_analysis ?site - waypoint) (communicated_soil_data ?site - waypoint)
    (have_rock_analysis ?site - waypoint) (communicated_rock_data ?site - waypoint)
    (have_image ?target - objective ?mode - mode)
    (communicated_image_data ?target - objective ?mode - mode))

  (:action navigate
    :parameters (?here ?there - waypoint)
    :precondition (and (at_rover ?here) (can_traverse ?here ?there) (visible ?here ?there) (available))
    :effect (and (at_rover ?there) (not (at_rover ?here))))

  (:action sample_soil
    :parameters (?here - waypoint)
    :precondition (and (at_rover ?here) (at_soil_sample ?here))
    :effect (have_soil_analysis ?here))

  (:action sample_rock
    :parameters (?here - waypoint)
    :precondition (and (at_rover ?here) (at_rock_sample ?here))
    :effect (have_rock_analysis ?here))

  (:action take_image
    :parameters (?here - waypoint ?target - objective ?camera - camera ?mode - mode)
    :precondition (and (at_rover ?here) (visible_from ?target ?here) (supports ?camera ?mode))
    :effect (have_image ?target ?mode))

  (:action communicate_soil_data
    :parameters (?site ?here ?base - waypoint)
    :precondition (and (have_soil_analysis ?site)
                       (at_rover ?here) (at_lander ?base) (visible ?here ?base) (available) (channel_free))
    :effect (communicated_soil_data ?site))

  (:action communicate_rock_data
    :parameters (?site ?here ?base - waypoint)
    :precondition (and (have_rock_analysis ?site)
                       (at_rover ?here) (at_lander ?base) (visible ?here ?base) (available) (channel_free))
    :effect (communicated_rock_data ?site))

  (:action communicate_image_data
    :parameters (?target - objective ?mode - mode ?here ?base - waypoint)
    :precondition (and (have_image ?target ?mode)
                       (at_rover ?here) (at_lander ?base) (visible ?here ?base) (available) (channel_free))
    :effect (communicated_image_data ?target ?mode)))
