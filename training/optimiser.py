"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each matrix's gradient covariances."""

import numpy as np

_MOMENTUM, _MEMORY = 0.95, 0.99
_REFRESH = 40  # steps between eigendecompositions


class Soap:
    """Updates one matrix of parameters in place."""

    def __init__(self, matrix, decay):
        self.matrix, self.decay, self.steps = matrix, decay, 0
        self.mean, self.square = np.zeros_like(matrix), np.zeros_like(matrix)
        self.covariances = [np.zeros((size, size), np.float32) for size in matrix.shape]
        self.left, self.right = (np.eye(size, dtype=np.float32) for size in matrix.shape)

    def step(self, gradient, rate):
        self.steps += 1
        self.mean += (1 - _MOMENTUM) * (gradient - self.mean)
        self.square += (1 - _MEMORY) * ((self.left.T @ gradient @ self.right) ** 2 - self.square)
        size = np.sqrt(self.square / (1 - _MEMORY**self.steps)) + 1e-7
        move = self.left @ (self.left.T @ self.mean @ self.right / size) @ self.right.T
        self.matrix -= rate * (move / (1 - _MOMENTUM**self.steps) + self.decay * self.matrix)
        for covariance, side in zip(self.covariances, (gradient, gradient.T), strict=True):
            covariance += (1 - _MEMORY) * (side @ side.T - covariance)
        if self.steps % _REFRESH == 10:
            left, right = (np.linalg.eigh(covariance)[1] for covariance in self.covariances)
            self.square = (left.T @ self.left) ** 2 @ self.square @ (self.right.T @ right) ** 2
            self.left, self.right = left, right
