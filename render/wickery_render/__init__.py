"""Layout, scenes and the back ends that write them."""
