from .entries import load_dataset as load_dataset
