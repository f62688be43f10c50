"""Reads a page back without a browser."""

import json
from html.parser import HTMLParser
from typing import NamedTuple


class Moment(NamedTuple):
    items: set
    marks: dict
    places: dict


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.text, self.tags, self.pictures, self._inside = "", [], [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._inside = dict(attributes).get("type", tag) if tag in ("script", "style") else None

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside == "application/json":
            self.pictures.append(json.loads(data))
        elif not self._inside:
            self.text += data

    def values_of(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def moments(picture):
    """What each frame of a picture shows."""
    texts = [item["text"] for item in picture["items"]]
    names = {node["id"]: node["label"] for node in picture["nodes"]}
    items, places, found = set(), {}, []
    for frame in picture["frames"]:
        items = items - {texts[n] for n in frame.get("drop", ())} | {texts[n] for n in frame.get("add", ())}
        places = places | {names[node]: (x, y) for node, x, y in frame.get("move", ())}
        found.append(Moment(items, {texts[n]: mark for n, mark in frame.get("marks", ())}, places))
    return found
