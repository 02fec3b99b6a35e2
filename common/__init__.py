"""Small helpers that both the server and its clients use. They import nothing else of sealmem."""
