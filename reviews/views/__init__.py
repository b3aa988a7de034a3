"""The pages: parse, authorise, call the workflow, render. They never run git."""
