"""An ApplicationSet as a stage whose objects are its Applications."""
