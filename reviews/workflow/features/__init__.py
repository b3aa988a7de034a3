"""Where features come from, and how people have them built."""
