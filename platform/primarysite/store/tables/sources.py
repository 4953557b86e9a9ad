"""Sources, schedules, and what follows a release."""
