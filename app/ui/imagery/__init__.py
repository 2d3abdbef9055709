"""Generated pictures: the map's terrain and the scenes of the visual task."""
