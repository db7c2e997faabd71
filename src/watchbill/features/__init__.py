"""What watchbill does, a folder for each feature."""
