"""Real programs to try a lake against: an S3 server, and three readers that we did not write."""
