"""Lists of images and classes, as people and spreadsheets save them."""

import json

import numpy as np
import pytest
from PIL import Image

from models import parse
from product import RefusedError

# The model's class is the place of the brightest pixel.
BRIGHTEST = parse("(float[1, 1, 2, 2] x) => (y) { y = Flatten(x) }")
IMAGES = (255 * np.eye(4)).astype(np.uint8).reshape(4, 1, 2, 2)
NAMES = ["cat", "dog, small", "fox", "owl"]


def prepare(product, names=NAMES):
    (product.folder / "names.txt").write_text("\n".join(names))
    product.convert(BRIGHTEST, "--divide-by", 255, "--label-names", product.folder / "names.txt")
    for i, image in enumerate(IMAGES):
        Image.fromarray(image[0]).save(product.folder / f"photo {i}.png")


def figures(product, *arguments):
    found = json.loads(product.dabnn("eval", product.dab, *arguments, "--json"))
    return found["samples"], found["top1"]


def of_list(product, text, *flags):
    (product.folder / "list.csv").write_text(text)
    return figures(product, product.folder / "list.csv", *flags)


def of_labels(product, classes, text, *flags):
    (labels := product.folder / "labels.txt").write_text(text)
    return figures(product, product.save("x.npy", IMAGES[classes]), "--labels", labels, *flags)


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("path,label", "{path},{name}"),
        ("Label;File name", "{name};{path}"),
        ("Width,Height,ClassId,Path", "2,2,{i},{path}"),
        ("\timage\tfold\tclass", "{i}\t{path}\t0\t{i}.0"),
        ("id,class_id,class_name,notes", '{path},{i},"{name}","said ""no"",\nthen yes"'),
        ("Test set v1.2, labels,\n,,\nfile,split,label", "{path},test,{i}\n,,"),
        ("sep=;\nspecies;filename;;", "{name};{path};;"),
        ("label  path", '{i}  "{path}"'),
        ("Results of 3/4/2024\nBild;Klasse", "{path};{name};"),
        ("# images and labels", "{path} {i}\n# checked"),
    ],
)
def test_a_table_is_read_by_its_columns_names(product, top, row):
    prepare(product)
    rows = [row.format(path=f"photo {i}.png", i=i, name=name) for i, name in enumerate(NAMES)]
    assert of_list(product, "\n".join([top, *rows])) == (4, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,path\n0,ghost.png\n1,photo 1.png", r'line 2: "ghost\.png" is not the path'),
        ("ghost.png,0\nphoto 1.png,1", r'line 1: "ghost\.png,0"'),
        ("path,label,fold\nphoto 0.png,,1\nphoto 1.png,1,1", 'line 2: "" is not one of'),
        ("path,a,b\nphoto 0.png,0,1", 'which of the columns "path", "a", "b" holds the class'),
        ("path,label,class\nphoto 0.png,0,1", 'line 2: columns "label" and "class" give different'),
        ("path,label,fold\nphoto 0.png,0,1,2", "line 2: it has 4 fields, but the header has 3"),
        ('path,label,notes\nphoto 0.png,0,"open\nphoto 1.png,1,', "ends inside a quoted field"),
    ],
)
def test_a_table_in_doubt_is_refused(product, text, message):
    prepare(product)
    with pytest.raises(RefusedError, match=message):
        of_list(product, text)


@pytest.mark.parametrize(
    "text",
    [
        "owl\u00a0\nDog\u00a0small",
        "label\n3\n1",
        "id,label\n0,owl\n1,1",
        "3.000e+00\n1.000e+00",
        '"owl"\n"dog, small"',
    ],
)
def test_labels_alone_may_be_a_table_too(product, text):
    prepare(product)
    assert of_labels(product, [3, 1], text) == (2, 1)


def test_names_that_are_numbers_are_settled_for_the_whole_file(product):
    prepare(product, ["1", "2", "3", "4"])
    assert of_labels(product, [1, 2, 0], "1\n2\n0") == (3, 1)
    assert of_labels(product, [0, 1, 3], "1\n2\n4") == (3, 1)
    assert of_list(product, "photo 2.png 2\nphoto 0.png 0") == (2, 1)
    assert of_labels(product, [1, 2], "1\n2", "--classes-by", "number") == (2, 1)
    assert of_labels(product, [0, 1], "1\n2", "--classes-by", "name") == (2, 1)
    with pytest.raises(RefusedError, match=r'"1" is ambiguous.*--classes-by'):
        of_labels(product, [1, 2], "1\n2")
    with pytest.raises(RefusedError, match=r'both names \("4"\) and numbers \("0"\)'):
        of_labels(product, [0, 1, 3], "0\n1\n4")


@pytest.mark.parametrize("first", [0, 1])
def test_folders_are_settled_together_too(product, first):
    prepare(product, ["1", "2", "3", "4"])
    for i in range(4):
        (folder := product.folder / "set" / str(first + i)).mkdir(parents=True)
        (product.folder / f"photo {i}.png").rename(folder / "photo.png")
    assert figures(product, product.folder / "set") == (4, 1)
