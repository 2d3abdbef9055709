"""Works out assignments and routes."""
