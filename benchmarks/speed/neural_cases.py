"""jax-sysid and deepSI with the settings of their READMEs. This runs in their own environment."""

import sys
import time

import numpy as np

STATES, HIDDEN = 4, 5


def jax_sysid(u, y, new_u, new_y, warmup):
    """A linear model plus a sigmoid layer in each equation."""
    import jax
    from jax_sysid.models import Model

    def following(x, u, params):
        a, b, out, on_x, on_u, bias, offset = params[:7]
        return a @ x + b @ u + out @ jax.nn.sigmoid(on_x @ x + on_u @ u + bias) + offset

    def output(x, u, params):
        c, out, on_x, bias, offset = params[7:]
        return c @ x + out @ jax.nn.sigmoid(on_x @ x + bias) + offset

    n, m, rng = STATES, u.shape[1], np.random.default_rng(1)
    spreads = [
        *((0.1, n, m), (0.5, n, HIDDEN), (0.1, HIDDEN, n), (0.5, HIDDEN, m), (0, HIDDEN), (0, n)),
        *((0.1, 1, n), (0.5, 1, HIDDEN), (0.5, HIDDEN, n), (0, HIDDEN), (0, 1)),
    ]
    centre, scale = y.mean(), y.std()
    u, new_u = ((own - u.mean(axis=0)) / u.std(axis=0) for own in (u, new_u))
    y, new_y = ((own[:, np.newaxis] - centre) / scale for own in (y, new_y))
    started = time.perf_counter()
    model = Model(n, 1, m, state_fcn=jax.jit(following), output_fcn=jax.jit(output))
    model.init([0.5 * np.eye(n), *(size * rng.normal(size=shape) for size, *shape in spreads)])
    model.loss(rho_x0=1e-4, rho_th=1e-4)
    model.optimization(adam_epochs=1000, lbfgs_epochs=1000)
    model.fit(y, u)
    seconds = time.perf_counter() - started
    start = model.learn_x0(new_u[:warmup], new_y[:warmup])
    return seconds, centre + scale * np.ravel(model.predict(start, new_u)[0])


def deepsi(u, y, new_u, new_y, warmup):
    """SUBNET, with the last fifth of the training rows for its early stopping."""
    import deepSI
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(1)
    data, cut = deepSI.Input_output_data(u=u, y=y), len(y) * 4 // 5
    started = time.perf_counter()
    model = deepSI.SUBNET(*deepSI.get_nu_ny_and_auto_norm(data), nx=STATES, nb=20, na=20)
    deepSI.fit(model, data[:cut], data[cut:], n_its=10_000, T=20, batch_size=256, val_freq=100)
    seconds = time.perf_counter() - started
    return seconds, model.simulate(deepSI.Input_output_data(u=new_u, y=new_y)).y


def main():
    peer, path = sys.argv[1:]
    with np.load(path) as data:
        warmup = int(data["warmup"])
        seconds, found = globals()[peer](
            *(data[name] for name in ("u", "y", "new_u", "new_y")), warmup
        )
        print(f"\n{seconds} {np.sqrt(np.mean((found - data['new_y'])[warmup:] ** 2))}")


if __name__ == "__main__":
    main()
