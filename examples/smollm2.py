"""From a Pydantic model to valid output of a real one. Needs torch, transformers and pydantic."""

import glrmask
from glrmask.transformers import LogitsProcessor
from pydantic import BaseModel, Field
from transformers import pipeline


class City(BaseModel):
    name: str
    country: str
    population: int = Field(gt=0, lt=10_000_000)


llm = pipeline("text-generation", "HuggingFaceTB/SmolLM2-135M-Instruct", do_sample=False)
vocab = glrmask.Vocab.from_huggingface(llm.tokenizer)
constraint = glrmask.Constraint.from_json_schema(City, vocab)
chat = [{"role": "user", "content": "Describe Paris in JSON."}]
processor = LogitsProcessor(constraint, max_tokens=48)  # The output is complete by then.
[reply] = llm(chat, logits_processor=[processor], max_new_tokens=48, return_full_text=False)
print(City.model_validate_json(reply["generated_text"]), processor.reports())
