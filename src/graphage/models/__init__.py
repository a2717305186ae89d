"""The growth models: parameters, simulation and limit laws."""
