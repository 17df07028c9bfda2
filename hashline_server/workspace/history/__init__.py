"""The methods that list, show and take back what each agent did."""
