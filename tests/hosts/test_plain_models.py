"""A real model fills plain Pydantic models, with no option set, as a new user would have it do."""

import datetime
import enum
import json
from typing import Literal

import pytest
import torch
import transformers
from glrmask import Constraint, Vocab
from glrmask.transformers import LogitsProcessor
from hosts_support import END, MODEL, chat
from pydantic import BaseModel, Field

MOST_TOKENS = 120
FEWEST_USABLE = 21


class City(BaseModel):
    name: str
    country: str
    population: int


class Person(BaseModel):
    name: str
    age: int
    email: str | None = None


class Sentiment(BaseModel):
    label: Literal["positive", "negative", "neutral"]
    confidence: float = Field(ge=0, le=1)


class Answer(BaseModel):
    reasoning: str
    answer: int


class Priority(enum.Enum):
    LOW = "low"
    HIGH = "high"


class Task(BaseModel):
    title: str
    priority: Priority
    done: bool = False


class Meeting(BaseModel):
    title: str
    day: datetime.date


class Recipe(BaseModel):
    name: str
    ingredients: list[str]


class Post(BaseModel):
    title: str
    tags: set[str]


class Address(BaseModel):
    street: str
    city: str


class Customer(BaseModel):
    name: str
    address: Address


class Product(BaseModel):
    name: str
    price: float
    in_stock: bool


class Scores(BaseModel):
    student: str
    scores: dict[str, int]


class Line(BaseModel):
    item: str
    quantity: int


class Order(BaseModel):
    lines: list[Line]


REQUESTS = {
    City: "Describe Paris.",
    Person: "Extract the person: Maria Lopez is 34, and her address is maria@example.org.",
    Sentiment: "Classify this review: I loved the film.",
    Answer: "What is 12 plus 30?",
    Task: "Make a task of this: pay the rent, urgently.",
    Meeting: "Extract the meeting: the budget review is on 2031-04-05.",
    Recipe: "List the ingredients of pancakes.",
    Post: "Give a title and tags for a post about growing tomatoes.",
    Customer: "Extract the customer: Tom Reed lives at 5 Mill Lane in Leeds.",
    Product: "Extract the product: the desk lamp costs 24.50 and is in stock.",
    Scores: "Extract the scores: Ana got 90 in maths and 75 in history.",
    Order: "Extract the order: two coffees and one muffin.",
}


def members(value):
    """Every key and item of a JSON value that was read with its objects as lists of pairs."""
    return len(value) + sum(map(members, value)) if isinstance(value, list | tuple) else 0


def outputs(model, tokenizer, seed=0, **options):
    """Each type with a greedy and a sampled text for it, or `None` for one that was cut off."""
    vocab = Vocab.from_huggingface(tokenizer)
    for type_, request in REQUESTS.items():
        constraint = Constraint.from_json_schema(type_, vocab, **options)
        inputs = tokenizer.apply_chat_template(
            chat(f"{request} Answer in JSON."), add_generation_prompt=True, return_tensors="pt"
        )
        for do_sample in (False, True):
            torch.manual_seed(seed)
            [row] = model.generate(
                **inputs,
                logits_processor=[LogitsProcessor(constraint)],
                max_new_tokens=MOST_TOKENS,
                do_sample=do_sample,
            )
            *tokens, last = row[inputs["input_ids"].shape[1] :].tolist()
            yield type_, tokenizer.decode(tokens) if last == END else None


@pytest.fixture(scope="module")
def texts():
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    return list(outputs(model, transformers.AutoTokenizer.from_pretrained(MODEL)))


def test_most_outputs_end_in_time(texts):
    assert len(texts) == 24
    assert sum(text is not None for _, text in texts) >= FEWEST_USABLE


def test_each_output_that_ends_is_valid_and_loses_nothing(texts):
    for type_, text in texts:
        if text is not None:
            kept = type_.model_validate_json(text).model_dump_json(exclude_unset=True)
            counts = [members(json.loads(it, object_pairs_hook=list)) for it in (text, kept)]
            assert counts[0] == counts[1], text
