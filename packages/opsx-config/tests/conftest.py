import pytest

from opsx_config import load


@pytest.fixture(scope="session")
def layers(tmp_path_factory):
    """Load texts (or bytes) as files named 0.yml, 1.yml and so on, lowest layer first."""
    folder = tmp_path_factory.mktemp("layers")

    def load_texts(*texts, **options):
        paths = [folder / f"{index}.yml" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(paths, **options)

    return load_texts


@pytest.fixture(scope="session")
def clean(layers):
    """The config of texts that must load without a diagnostic."""

    def load_clean(*texts, **options):
        loaded = layers(*texts, **options)
        assert loaded.diagnostics == ()
        return loaded.config

    return load_clean
