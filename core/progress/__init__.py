"""How a running search reports, stops and resumes."""
