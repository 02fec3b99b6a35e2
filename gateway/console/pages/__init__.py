"""The pages, one module for each part of the console. `app` lists them."""
