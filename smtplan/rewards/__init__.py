"""Rewards for reinforcement learning, in the calling conventions of TRL and verl.

verl may run this file by its path, under a name of its own, so it only imports.
"""

from smtplan.rewards.trainers import (
    PlanReward,
    ProblemReward,
    plan_reward,
    plan_score,
    problem_reward,
    problem_score,
)

__all__ = ["PlanReward", "ProblemReward", "plan_reward", "plan_score", "problem_reward", "problem_score"]
