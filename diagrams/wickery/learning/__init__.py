"""What a finite network predicts once it has learned."""
