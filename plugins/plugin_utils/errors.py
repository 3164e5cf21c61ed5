"""How the controller's code fails."""


class SiteError(Exception):
    """Shown to the user as it is: it names the object, what was found and what to do."""
