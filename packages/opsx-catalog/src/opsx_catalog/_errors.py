"""The one error that the package raises."""


class CatalogError(ValueError):
    """Input that cannot be read, with the place where it goes wrong."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(place, problem)
        self.place = place
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}"

    @classmethod
    def expected(cls, place: str, wanted: str, found: object) -> "CatalogError":
        """Report a value of the wrong shape, without echoing more than a glimpse of it."""
        if found is None:
            glimpse = "nothing"
        elif isinstance(found, dict):
            glimpse = "an object"
        elif isinstance(found, list):
            glimpse = "a list"
        else:
            glimpse = repr(found)[:40]
        return cls(place, f"expected {wanted}, found {glimpse}")
