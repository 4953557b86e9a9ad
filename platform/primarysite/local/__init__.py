"""The services of one machine: embedded servers, worker, scheduler and API."""
