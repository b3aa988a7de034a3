"""The site: settings, routes, the Celery app and start-up."""
