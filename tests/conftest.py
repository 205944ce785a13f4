from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, database=None, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
