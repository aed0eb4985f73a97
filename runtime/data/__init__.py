"""From users' files and arrays to checked inputs."""
