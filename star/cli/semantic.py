"""`star semantic`."""

from dataclasses import replace
from pathlib import Path

import click

from star.cli.common import collection_option, open_collection, plain
from star.errors import InputError


@click.command()
@click.argument("model", required=False)
@click.option("--off", is_flag=True, help="Stop using embeddings.")
@collection_option
def semantic(model: str | None, off: bool, folder: Path) -> None:
    """Let blend use sentence embeddings in this collection.

    MODEL is an ONNX model's name on Hugging Face, or its folder [default: Xenova/all-MiniLM-L6-v2].
    """
    from star.methods.blend.method import Blend
    from star.semantic.encoder import DEFAULT_MODEL, encoder_of
    from star.semantic.leftovers import discard_ranker, discard_vectors

    if off and model:
        raise InputError("give a model or --off, not both")
    model = "" if off else model or DEFAULT_MODEL
    if model and Path(model).is_dir():
        model = str(Path(model).resolve())
    with open_collection(folder) as collection:
        if model:
            encoder_of(model)
        old = Blend(**collection.method("blend").parameters())
        method = replace(old, semantic=model)
        collection.prepare(method)  # first, so that a failure or Ctrl-C leaves the collection answering as before
        collection.save_method(method)
        discard_vectors(collection.folder / "derived", but_for=model)
        if old.ranker != method.ranker:
            discard_ranker(collection.folder / "derived", old.ranker)
    click.echo(f"embeddings by {plain(model)} are on" if model else "embeddings are off")
