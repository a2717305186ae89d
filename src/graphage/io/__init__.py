"""Reading and writing files, and conversion from arrays, frames and graph objects."""
