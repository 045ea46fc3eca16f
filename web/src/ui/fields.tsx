import { type ComponentProps, type ReactNode, use, useId } from 'react';
import { InvalidField } from './form';

interface Labelled {
  label: string;
  /** The operation's name for the field, so that a refusal marks it. */
  name: string;
  hint?: ReactNode;
}

function useField({ label, name, hint }: Labelled) {
  const id = useId();
  const isInvalid = use(InvalidField) === name;
  return {
    control: { id, name, 'aria-describedby': hint ? `${id}-hint` : undefined, 'aria-invalid': isInvalid || undefined },
    label: <label htmlFor={id}>{label}</label>,
    hint: hint && (
      <p id={`${id}-hint`} className="hint">
        {hint}
      </p>
    ),
  };
}

export function TextField({ label, name, hint, ...rest }: Labelled & ComponentProps<'input'>) {
  const field = useField({ label, name, hint });
  return (
    <div className="field">
      {field.label}
      <input autoComplete="off" {...field.control} {...rest} />
      {field.hint}
    </div>
  );
}

export function TextArea({ label, name, hint, ...rest }: Labelled & ComponentProps<'textarea'>) {
  const field = useField({ label, name, hint });
  return (
    <div className="field">
      {field.label}
      <textarea rows={4} {...field.control} {...rest} />
      {field.hint}
    </div>
  );
}

type Options = { options: readonly (string | { value: string; label: string })[] };

export function Select({ label, name, hint, options, ...rest }: Labelled & Options & ComponentProps<'select'>) {
  const field = useField({ label, name, hint });
  return (
    <div className="field">
      {field.label}
      <select {...field.control} {...rest}>
        {options
          .map((option) => (typeof option === 'string' ? { value: option, label: option } : option))
          .map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
      </select>
      {field.hint}
    </div>
  );
}

export function Checkbox({ label, name, hint, ...rest }: Labelled & ComponentProps<'input'>) {
  const field = useField({ label, name, hint });
  return (
    <div className="checkbox">
      <input type="checkbox" {...field.control} {...rest} />
      {field.label}
      {field.hint}
    </div>
  );
}
