"""A real model fills plain Pydantic models, with no option set, as a new user would have it do."""

import datetime
import enum
import json
from typing import Literal, NamedTuple

import pytest
import torch
import transformers
from glrmask import Constraint, Vocab
from glrmask.transformers import BudgetReport, LogitsProcessor
from hosts_support import END, MODEL, chat
from pydantic import BaseModel, Field

MOST_TOKENS = 120
FEWEST_USABLE = 21
BUDGET = 48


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


class Output(NamedTuple):
    type: type[BaseModel]
    # `None` if it was cut off.
    text: str | None
    report: BudgetReport


def outputs(model, tokenizer, max_tokens=None):
    """A greedy and a sampled one for each type."""
    vocab = Vocab.from_huggingface(tokenizer)
    for type_, request in REQUESTS.items():
        processor = LogitsProcessor(
            Constraint.from_json_schema(type_, vocab), max_tokens=max_tokens
        )
        inputs = tokenizer.apply_chat_template(
            chat(f"{request} Answer in JSON."), add_generation_prompt=True, return_tensors="pt"
        )
        for do_sample in (False, True):
            torch.manual_seed(0)
            processor.reset()
            [row] = model.generate(
                **inputs,
                logits_processor=[processor],
                max_new_tokens=max_tokens or MOST_TOKENS,
                do_sample=do_sample,
            )
            *tokens, last = row[inputs["input_ids"].shape[1] :].tolist()
            text = tokenizer.decode(tokens) if last == END else None
            yield Output(type_, text, *processor.reports())


@pytest.fixture(scope="module")
def loaded():
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    return model, transformers.AutoTokenizer.from_pretrained(MODEL)


@pytest.fixture(scope="module")
def free(loaded):
    return list(outputs(*loaded))


@pytest.fixture(scope="module")
def budgeted(loaded):
    return list(outputs(*loaded, BUDGET))


def assert_is_valid_and_loses_nothing(output):
    kept = output.type.model_validate_json(output.text).model_dump_json(exclude_unset=True)
    counts = [members(json.loads(it, object_pairs_hook=list)) for it in (output.text, kept)]
    assert counts[0] == counts[1], output.text


def test_most_outputs_end_in_time(free):
    assert len(free) == 24
    assert sum(it.text is not None for it in free) >= FEWEST_USABLE


def test_each_output_that_ends_is_valid_and_loses_nothing(free):
    for output in free:
        if output.text is not None:
            assert_is_valid_and_loses_nothing(output)


def test_under_a_budget_every_output_is_valid(budgeted):
    assert [it.text is not None for it in budgeted] == [True] * 24
    for output in budgeted:
        assert_is_valid_and_loses_nothing(output)
    assert {it.report.was_cut_short for it in budgeted} == {False, True}


def test_an_output_that_the_budget_changed_is_reported(free, budgeted):
    changed = [it for it, other in zip(budgeted, free, strict=True) if it.text != other.text]
    assert changed
    assert [it for it in changed if not it.report.was_narrowed] == []
