"""What the host adapters share, and the classes that can be defined only once a host is loaded."""
